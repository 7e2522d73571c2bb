# Every parameter of range_seg_node, at its default. Copy this file and keep the lines you change.
# `range-seg run --config` reads it too. Written by `make docs`.

/**:  # any node name, in any namespace
  ros__parameters:

    # ---- Stream ----

    # Size of one depth unit. 0 goes by the encoding: integers are millimetres, floats metres.
    # (0 to 1 m)
    depth_scale: 0.0

    # true takes CameraInfo's P matrix, false takes K and the distortion. auto is true for a
    # topic with rect in its name. (auto, true, false)
    rectified: auto

    # The form of the depth topic to read. auto takes the first that is published. (auto, raw,
    # compressedDepth, compressed)
    image_transport: auto

    # Become active at start-up. false leaves the transitions to a lifecycle manager. (true,
    # false)
    autostart: true

    # ---- Segmentation ----

    # Ignore anything nearer than this. (0 to 1000 m)
    min_depth: 0.0

    # Ignore anything farther than this. 0 sets no limit. (0 to 1000 m)
    max_depth: 0.0

    # 2 finds boundaries beside surfaces, for less latency and the same results. (1 to 2)
    threads: 1
