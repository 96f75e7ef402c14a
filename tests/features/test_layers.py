import pytest
import torch
from torch import nn

from socialcore.features import plain_vit
from socialcore.features.plain_vit import Dense, PackedDense, attend, pack


@pytest.mark.skipif(not plain_vit.CAN_PACK, reason="packing is for one version of torch")
@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="packing is for x86")
@pytest.mark.parametrize("gelu", [None, "none", "tanh"])
def test_packing_changes_no_output(gelu):
    """In float32, which every x86 processor can pack."""
    torch.manual_seed(0)
    dense = Dense(48, 96, gelu)
    tokens = 4 * torch.randn(3, 7, 48)
    with torch.inference_mode():
        # The two forms of GELU differ by 5e-4.
        torch.testing.assert_close(PackedDense(dense)(tokens), dense(tokens), atol=2e-5, rtol=0)


@pytest.mark.parametrize(
    ("dtype", "native", "tested", "expected"),
    [
        (torch.bfloat16, True, True, nn.Identity),
        (torch.bfloat16, True, False, Dense),
        (torch.bfloat16, False, True, Dense),
        (torch.float32, True, True, Dense),
    ],
)
def test_layers_are_packed_only_in_native_bfloat16(monkeypatch, dtype, native, tested, expected):
    monkeypatch.setattr(plain_vit, "CAN_PACK", tested)
    monkeypatch.setattr(plain_vit, "cpu_has_bfloat16", lambda: native)
    monkeypatch.setattr(plain_vit, "PackedDense", nn.Identity)
    network = nn.Sequential(nn.Sequential(Dense(4, 4)), nn.LayerNorm(4))
    pack(network, dtype)
    assert (type(network[0][0]), type(network[1])) == (expected, nn.LayerNorm)


def test_attention_in_bfloat16_bears_keys_with_a_large_mean():
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 50, 64)
    given = [part.bfloat16() for part in (query, key + 30, value)]
    exact = attend(*(part.float() for part in given), heads=4)
    assert (attend(*given, heads=4) - exact).norm() < 0.01 * exact.norm()
