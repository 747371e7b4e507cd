# shellcheck shell=bash
# Lets $PYTHON find libpython for the current step alone. A container mounts the interpreter at another path than the
# one it was built for, and setup-python sets this variable only if it may change the whole job's environment.
if [ "${RUNNER_OS:-}" = Linux ]; then
  export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
