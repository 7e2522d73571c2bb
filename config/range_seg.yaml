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
    # compressedDepth, zstd, compressed)
    image_transport: auto

    # The axes of the depth image's frame, in which coordinates are published. auto is x_forward
    # for Gazebo's model/link/sensor names, and else optical. by_name is x_forward unless the
    # frame has optical in its name. (auto, by_name, optical, x_forward)
    frame_axes: auto

    # A fixed frame whose z points up, such as base_link. With it, /tf and /tf_static give each
    # frame's pose, and workspace and detections are in it. (any)
    target_frame: ""

    # Also read color/image, registered to the depth or not. (true, false)
    use_color: false

    # For how long the node holds a frame whose transform, colour or mask is late. (0 to 600 s)
    max_wait: 0.3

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

    # Smaller surfaces get no label. (1 to 1e+06 pixels)
    min_surface_pixels: 50

    # refined: thresholds follow the noise. published: per-pixel normals, fixed thresholds.
    # (refined, published)
    surface_method: refined

    # Components with which the mixture starts. (1 to 64)
    surface_components: 16

    # Normals to which the mixture is fitted. (16 to 8192)
    surface_samples: 256

    # Components whose means lie closer than this are merged. (0.5 to 45 degrees)
    surface_angle: 8.0

    # In the published method, the depth step that marks a jump and ends a set of pixels.
    # (0.0001 to 10 m)
    surface_jump: 0.01

    # The smallest depth step that is a boundary, as a share of the depth. Noise raises it.
    # (0.001 to 0.5)
    boundary_min_step: 0.007

    # scaled: free of slope and in units of the noise. raw: as published, with FAST corners.
    # (scaled, raw)
    boundary_features: scaled

    # Landmarks from which the spectral embedding is estimated. (2 to 200)
    boundary_landmarks: 8

    # Eigenvectors in the spectral embedding. (2 to 10)
    boundary_eigenvectors: 2

    # Least and greatest x, y and z of reported objects' centres, in the fixed frame if there is
    # one. All 0 sets no limit. (6 numbers, in m)
    workspace: [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]

    # Objects whose longest side is shorter are not reported. (0 to 100 m)
    min_object_size: 0.01

    # Objects whose longest side is longer are not reported. (0.001 to 100 m)
    max_object_size: 1.2

    # For how long a surface or an object that is hidden or out of view keeps its id. (0 to 3600
    # s)
    id_memory: 10.0
