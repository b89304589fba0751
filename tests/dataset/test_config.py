import importlib

import pytest

import sporeform.dataset as ds


def test_settings_without_effect_are_checked_and_remembered():
    ds.config.set_prefetch_size(size=3)
    assert ds.config.get_prefetch_size() == 3
    ds.config.set_prefetch_size(16)
    with pytest.raises(ValueError, match="set_prefetch_size: size"):
        ds.config.set_prefetch_size(0)
    with pytest.raises(TypeError, match="set_numa_enable"):
        ds.config.set_numa_enable(1)


def test_load_reads_the_seed(tmp_path):
    (tmp_path / "c.json").write_text('{"seed": 12, "opConnectorSize": 4}')
    ds.config.load(tmp_path / "c.json")
    assert ds.config.get_seed() == 12
    (tmp_path / "c.json").write_text('{"seed": 12,}')
    with pytest.raises(ValueError, match="c.json is not JSON"):
        ds.config.load(tmp_path / "c.json")


@pytest.mark.parametrize("package", ["sporeform", "mindspore"])
@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("", "zip"),
        (".datasets", "Dataset"),
        (".samplers", "Sampler"),
        (".iterators", "DictIterator"),
    ],
)
def test_engine_paths(package, path, name):
    module = importlib.import_module(f"{package}.dataset.engine{path}")
    assert getattr(module, name) is getattr(ds, name)
