"""`python -m range_seg_ros.cli` is `range-seg`."""

import sys

from range_seg_ros.cli.main import main

sys.exit(main())
