"""range_seg_node, which also prints the name of each kernel's file that it looks for."""

import sys

from range_seg_ros.ros.main import main


def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".kernel"):
        print("[cache]", arguments[0], flush=True)


sys.addaudithook(watch)
sys.exit(main())
