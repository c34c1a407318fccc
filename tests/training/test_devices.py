import pytest

from semail_jax.training import devices


@pytest.mark.parametrize("has_card", [True, False])
def test_an_unused_nvidia_card_is_pointed_out(has_card, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(devices, "NVIDIA_DRIVER", tmp_path if has_card else tmp_path / "absent")
    devices.announce()
    assert ("cuda extra" in caplog.text) == has_card
