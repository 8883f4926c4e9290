#!/usr/bin/env bash
# Pack kpe-spark, CPU torch and a Python of their own into one archive for spark-submit --archives.
# Run it on the executors' kind of system. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

archive=${1:?usage: pack_environment.sh ARCHIVE.tar.gz}
python_version=${PYTHON_VERSION:-3.11}  # the driver must have the same
torch_index=${TORCH_INDEX-https://download.pytorch.org/whl/cpu}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python=$scratch/env/bin/python

micromamba create --quiet --yes --override-channels --channel conda-forge \
  --prefix "$scratch/env" "python=$python_version" pip conda-pack

# From a copy, so that nothing left in build/ gets into the wheel.
mkdir "$scratch/source"
cp -r pyproject.toml README.md LICENSE NOTICE kpe_spark udfs "$scratch/source"
"$python" -m pip install --quiet --no-compile --retries 1 --constraint constraints.txt \
  ${torch_index:+--extra-index-url "$torch_index"} "$scratch/source"
"$python" -c 'import sys, torch; sys.exit(torch.version.cuda and "torch is a CUDA build: set TORCH_INDEX")'

# Compile the default method now, not on each executor each night. numba's cache goes by the
# sources' times, of which tar keeps whole seconds.
find "$scratch"/env/lib/python*/site-packages/kpe_spark -name '*.py' -exec touch -d "@$(date +%s)" {} +
samples=$PWD/samples/documents.jsonl
(cd "$scratch" && env/bin/kpe nightly "$samples" --output table 2>log) || { cat "$scratch/log"; exit 1; }

mkdir -p "$(dirname "$archive")"
"$scratch/env/bin/conda-pack" --quiet --force --prefix "$scratch/env" --output "$archive" \
  --compress-level 1 --ignore-missing-files \
  --exclude 'lib/python*/site-packages/pyspark/jars/*' \
  --exclude 'lib/python*/site-packages/torch/include/*' \
  --exclude 'lib/python*/site-packages/torch/test/*'
chmod a+r "$archive"
ls -lh "$archive"
