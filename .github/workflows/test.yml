name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wheels:
    name: make test (${{ matrix.name }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: Python 3.10, NumPy 1.26, Jazzy wheels
            os: ubuntu-22.04
            pins: ros-rclpy==7.1.6 numpy==1.26.4
          - name: Python 3.12, newest libraries
            os: ubuntu-24.04
            pins: ""
    steps:
      - uses: actions/checkout@v4
      # As root, for apt and for the network namespaces. It ends in `make test`.
      - run: sudo env PINS="${{ matrix.pins }}" .ci/run

  colcon:
    name: colcon (${{ matrix.distro }})
    runs-on: ubuntu-24.04
    container: ros:${{ matrix.distro }}-ros-base
    timeout-minutes: 40
    continue-on-error: ${{ matrix.distro == 'rolling' }}
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted, lyrical, rolling]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/range_seg_ros
      - name: Install as docs/install.md says
        run: |
          apt-get update
          apt-get install -y python3-venv
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --from-paths src --ignore-src -y
          numpy=$(python3 -c "import numpy; print(numpy.__version__[0])")
          python3 -m venv --system-site-packages .venv
          .venv/bin/pip install "numpy==$numpy.*" "opencv-python-headless<5" -r src/range_seg_ros/requirements.txt
          .venv/bin/pip install --upgrade pytest hypothesis mujoco scikit-learn "numpy==$numpy.*"
      - name: Build and test
        env:
          PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1"
        run: |
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          .venv/bin/python -m colcon build
          .venv/bin/python -m colcon test --event-handlers console_direct+ --return-code-on-test-failure
