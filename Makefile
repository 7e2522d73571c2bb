# `make demo` and `make test` set up all that they need, in $(VENV), with or without ROS.

PYTHON ?= python3
# More requirements for pip, such as PINS="ros-rclpy==7.1.6" for Jazzy's wheels.
PINS ?=

ifdef ROS_DISTRO
VENV ?= .venv-$(ROS_DISTRO)
VENV_OPTIONS := --system-site-packages
EXTRAS := test,lint
# ROS's compiled modules, such as cv_bridge, need the NumPy and OpenCV series they were built for.
NUMPY := $(shell $(PYTHON) -c "import numpy; print(numpy.__version__[0])")
BESIDE_ROS := "numpy==$(NUMPY).*" "opencv-python-headless<5"
else
VENV ?= .venv
EXTRAS := test,lint,ros,messages
# The wheels lack tf2_msgs and vision_msgs. Without CMake, the tests that need them are skipped.
MESSAGES := $(if $(shell command -v cmake),$(VENV)/messages)
endif

READY := $(VENV)/installed

.PHONY: demo picking test docs clean

demo: $(READY)
	$(VENV)/bin/python -m range_seg_ros.ros.demo

# A simulated robot empties 20 totes, or those of SEEDS="3 7". It leaves a video in out/picking.
picking: $(READY) $(MESSAGES)
	$(VENV)/bin/python -m simulation $(SEEDS)

# The pytest plugins of a sourced ROS fail to load in newer versions of pytest. The last run compiles
# the kernels again, so that an index outside an array is an error.
test: $(READY) $(MESSAGES)
	$(VENV)/bin/python -m ruff format --check
	$(VENV)/bin/python -m ruff check
	$(VENV)/bin/python -m mypy
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(VENV)/bin/python -m pytest
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 NUMBA_BOUNDSCHECK=1 \
		$(VENV)/bin/python -m pytest test/test_pipeline.py -k any_array

# Rewrites the two files that come from the parameter declarations.
docs: $(READY)
	$(VENV)/bin/python -m range_seg_ros.ros.reference

clean:
	rm -rf $(VENV) build dist *.egg-info

$(VENV)/messages: $(READY) test/build_messages.py
	$(VENV)/bin/python test/build_messages.py
	touch $@

$(READY): setup.py requirements.txt
	$(PYTHON) -m venv $(VENV_OPTIONS) $(VENV)
	$(VENV)/bin/python -m pip install --quiet --upgrade pip
	$(VENV)/bin/python -m pip install --editable ".[$(EXTRAS)]" $(BESIDE_ROS) $(PINS)
	touch $@
