"""Gets large messages through the middleware, and says what helps where we cannot."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

from rclpy.utilities import get_rmw_implementation_identifier

_SHARED_MEMORY = Path("/dev/shm")
_SEGMENT = 64 * 2**20  # bytes; holds one 1920x1080 cloud with the images that go before it
_LARGEST_SHARE = 0.25  # of the free shared memory; a container has 64 MB for all its processes
_DEFAULT_SEGMENT = 2**19  # bytes
# A subscriber learns of a lost message at the next heartbeat, which by default is 3 s away.
_HEARTBEAT = 20_000_000  # nanoseconds

# By the library of Fast DDS 2 or 3: the variable that names a profile, and the heartbeat's tag.
_DIALECTS = {
    "libfastrtps": ("FASTRTPS_DEFAULT_PROFILES_FILE", "heartbeatPeriod"),
    "libfastdds": ("FASTDDS_DEFAULT_PROFILES_FILE", "heartbeat_period"),
}
_USERS_VARIABLES = (*(variable for variable, _ in _DIALECTS.values()), "FASTDDS_BUILTIN_TRANSPORTS")
_USERS_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")

# Fast DDS sends through the first shared-memory transport, and puts the built-in ones after ours.
# So the profile names no network transport, and ROS's limits on the network hold as they are.
_PROFILE = """\
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>{segment}</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>large_shared_memory</transport_id></userTransports>
    </rtps>
  </participant>
  <data_writer profile_name="prompt_repair" is_default_profile="true">
    <times><{period}><sec>0</sec><nanosec>{heartbeat}</nanosec></{period}></times>
  </data_writer>
</profiles>
"""

_ADVICE = {
    "fastrtps": "With Fast DDS, load config/fastdds_shared_memory.xml in the camera's driver",
    "cyclonedds": "With Cyclone DDS, raise net.core.rmem_max and SocketReceiveBufferSize",
    "zenoh": "With Zenoh, turn on its shared memory in the driver, the router and this node",
}


@contextmanager
def large_messages() -> Iterator[None]:
    """Create the process's first node in here. A user's own Fast DDS settings are left alone."""
    segment = min(_SEGMENT, int(_LARGEST_SHARE * _free_shared_memory()))
    own = any(map(os.environ.get, _USERS_VARIABLES)) or any(map(os.path.exists, _USERS_FILES))
    dialect = segment > _DEFAULT_SEGMENT and not own and fast_dds_dialect()
    if not dialect:
        yield
        return
    variable, period = dialect
    # Shared memory is writable even in a read-only container.
    with NamedTemporaryFile("w", encoding="utf-8", dir=_SHARED_MEMORY) as file:
        file.write(_PROFILE.format(segment=segment, period=period, heartbeat=_HEARTBEAT))
        file.flush()
        os.environ[variable] = file.name
        try:
            yield
        finally:
            del os.environ[variable]


def fast_dds_dialect() -> tuple[str, str] | None:
    """None for another middleware. Each version logs errors for the other's spelling."""
    get_rmw_implementation_identifier()  # loads the middleware
    loaded = Path("/proc/self/maps").read_bytes()
    return next((words for name, words in _DIALECTS.items() if f"/{name}".encode() in loaded), None)


def advice_on_loss(middleware: str) -> str:
    """For an identifier such as rmw_fastrtps_cpp."""
    fitting = (advice for name, advice in _ADVICE.items() if name in middleware)
    return f"{next(fitting, f'Enlarge the buffers of {middleware}')}; see docs/cameras.md."


def _free_shared_memory() -> int:
    return shutil.disk_usage(_SHARED_MEMORY).free if os.access(_SHARED_MEMORY, os.W_OK) else 0
