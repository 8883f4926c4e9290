import pandas as pd
import pytest

from kpe_spark.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into the folder that the commands run in."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    write("bnc.txt", "900 !!WHOLE_CORPUS !!ANY 9\n60 seal nn1 5\n40 seal vvb 2\n10 null aj0 1\n")
    return write


@pytest.fixture
def kpe(write, capsys):
    """Runs a command. Gives its table by word, or the message if it `fails`."""

    def run(command, output="out", fails=False):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([*command.split(), "--output", output, "--overwrite"])
        message = capsys.readouterr().err if fails or ending.value.code else ""
        assert ending.value.code == fails, message
        if fails:
            return message
        if output.endswith(".csv"):
            return pd.read_csv(output, keep_default_na=False).set_index("word")
        return pd.read_parquet(output).set_index("word")

    return run
