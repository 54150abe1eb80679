"""tercet storage-config: a storage node's part of a configuration."""

import stat

import pytest
import yaml

from harness.cluster import run_program


def copy(config, target, **variables):
    return run_program("tercet", "storage-config", "--config", config, "--dir", target, **variables)


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir()}


def test_it_keeps_the_settings_and_the_node_files_and_nothing_else(folder, tmp_path):
    settings = folder.config | {"min_copies": 3, "queues": [{"name": "jobs"}], "https_key": "https.pem"}
    (folder.path / "tercet.yaml").write_text(yaml.safe_dump(settings))
    target = tmp_path / "storage"
    assert copy(folder["tercet.yaml"], target, TERCET_SHARDS="7").returncode == 0

    copied = contents(target)
    left_out = {"credentials", "keys", "queues", "https_certificate", "https_key"}
    kept = {key: settings[key] for key in settings.keys() - left_out}
    assert yaml.safe_load(copied.pop("tercet.yaml")) == kept
    assert copied == {name: contents(folder.path)[name] for name in ("ca.pem", "node.pem", "metrics.token")}
    assert stat.S_IMODE((target / "node.pem").stat().st_mode) == 0o600


def test_files_of_any_name_and_place_are_gathered(tmp_path):
    (tmp_path / "tls").mkdir()
    paths = {"node_ca": "tls/root.crt", "node_certificate": "tls/tls.crt", "node_key": f"{tmp_path}/tls.key"}
    for setting, path in paths.items():
        (tmp_path / path).write_text(setting)
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(paths))
    assert copy(tmp_path / "own.yaml", tmp_path / "storage").returncode == 0
    copied = contents(tmp_path / "storage")
    settings = yaml.safe_load(copied["tercet.yaml"])
    assert [copied[settings[setting]] for setting in paths] == list(paths)


def test_it_never_replaces_the_file_with_the_keys(folder):
    before = contents(folder.path)
    result = copy(folder["tercet.yaml"], folder.path)
    assert result.returncode == 1
    assert "tercet.yaml exists" in result.stderr
    assert contents(folder.path) == before


@pytest.mark.parametrize("missing", ["tercet.yaml", "node.pem"])
def test_a_missing_file_is_named_and_nothing_is_written(folder, tmp_path, missing):
    (folder.path / missing).unlink()
    result = copy(folder["tercet.yaml"], tmp_path / "storage")
    assert result.returncode == 1
    assert missing in result.stderr
    assert not (tmp_path / "storage").exists()
