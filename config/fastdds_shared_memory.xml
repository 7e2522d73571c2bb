<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's default shared-memory segment (512 KiB) is smaller than one 640x480 depth image.
  This profile enlarges it. The segment belongs to the sender, so load the profile in the camera's
  driver; the node enlarges its own. It adds no network transport, so ROS_LOCALHOST_ONLY and the
  discovery range hold. docs/cameras.md says when and how.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="depth_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
