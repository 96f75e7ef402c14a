"""Each hot path is timed beside its baseline. The ratios are printed, saved and sent to MLflow.

This file imports only pytest and NumPy, so that test_device.py runs on a bare GPU machine.
"""

import os
import timeit
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

SIDES = ("socialcore", "baseline")
REPORT = []


def pytest_addoption(parser):
    parser.addoption("--scale", action="store_true", help="also run the long checks")
    parser.addoption("--survey", action="store_true", help="also time all that a user waits for")
    parser.addoption("--device", choices=["cuda", "cpu"], default="cuda", help="of test_device.py")
    parser.addoption("--large", action="store_true", help="also measure SigLIP 2 L/16 there")
    parser.addoption("--against", help="a checkout of another commit, as the survey's baseline")


def pytest_configure(config):
    config.addinivalue_line("markers", "scale: a long check, of whole runs or a large study")
    config.addinivalue_line("markers", "survey: a user's wait, through one interface")
    if not config.option.benchmark_save:
        config.option.benchmark_save = "socialcore"


def pytest_runtest_setup(item):
    for long in ("scale", "survey"):
        if item.get_closest_marker(long) and not item.config.getoption(long):
            pytest.skip(f"long: ask for it with --{long}")


@pytest.fixture(params=SIDES)
def side(request):
    return request.param


@pytest.fixture(scope="module")
def answers():
    """What each side computed, for the test that compares them."""
    return {}


@pytest.fixture
def measure(benchmark, answers):
    def run(path, side, function, items, unit, reach=None, rounds=3, warm=True, beside=None):
        """Time `function`, which handles `items` of `unit`. `reach` is the ratio aimed at.

        Every side whose name starts with `socialcore` is compared with every other side.
        `beside` is a baseline that takes turns with it, so that both meet the same drift in speed.
        """
        benchmark.group = path
        benchmark.extra_info.update(side=side, items=items, unit=unit, reach=reach)
        turns = []
        setup = beside and (lambda: turns.append(timeit.timeit(beside, "gc.enable()", number=1)))
        answers[side] = benchmark.pedantic(
            function, setup=setup, rounds=rounds, warmup_rounds=int(warm)
        )
        if turns:
            benchmark.extra_info["baseline_rate"] = items / np.median(turns[int(warm) :])
        return benchmark.extra_info

    return run


@pytest.fixture
def both(answers):
    if not set(SIDES) <= set(answers):
        pytest.skip("needs both sides to have run")
    return [answers[side] for side in SIDES]


@pytest.fixture(scope="session")
def omi_images():
    if not os.environ.get("SOCIALCORE_DATA"):
        pytest.skip("needs OMI: set SOCIALCORE_DATA")
    return [Path(os.environ["SOCIALCORE_DATA"], "omi", "images", f"{n}.jpg") for n in range(1, 65)]


@pytest.fixture(scope="session")
def frames():
    """Simulated faces at the size of the aligned frame."""
    from socialcore.studies.demo.drawing import draw_face, sample_face

    rng = np.random.default_rng(0)
    return np.stack([draw_face(sample_face(rng), size=336) for _ in range(16)])


@pytest.fixture(scope="session")
def seeded_vgg16(tmp_path_factory):
    """torchvision's VGG16 with seeded random weights, and a recipe for the same."""
    import torch
    import torchvision

    from socialcore.common.recipe import Recipe

    torch.manual_seed(0)
    network, file = torchvision.models.vgg16().eval(), tmp_path_factory.mktemp("vgg") / "seeded.pt"
    torch.save({k: v for k, v in network.state_dict().items() if k.startswith("features")}, file)
    return network, Recipe(network="vgg16", layer="conv5_2", weights=str(file))


def pytest_benchmark_update_json(config, benchmarks, output_json):
    paths = {}
    for entry in output_json["benchmarks"]:
        info = entry["extra_info"]
        seconds = entry["stats"]["median"]
        rate = {
            "rate": info["items"] / seconds,
            "notes": [f"{seconds:.3g} s", *info.get("notes", [])],
        }
        paths.setdefault(entry["group"], {})[info["side"]] = info | rate
        if "baseline_rate" in info:
            paths[entry["group"]]["baseline"] = {
                "rate": info["baseline_rate"],
                "unit": info["unit"],
            }
    metrics = {}
    for path, sides in paths.items():
        others = {side: info for side, info in sides.items() if not side.startswith("socialcore")}
        for side, info in sides.items():
            metrics[f"{path}/{side}_per_second"] = info["rate"]
            metrics |= {f"{path}/{name}": value for name, value in info.get("metrics", {}).items()}
            notes = "".join(f"   {note}" for note in info.get("notes", []))
            REPORT.append(f"{path:<36}{side:<14}{info['rate']:>12,.3f} {info['unit']}/s{notes}")
            for other in others if side not in others else []:
                ratio, reach = info["rate"] / others[other]["rate"], info["reach"]
                metrics[f"{path}{side.removeprefix('socialcore')}/times_{other}"] = ratio
                line = f"    {ratio:.2f} times as fast as {other}, in {1 / ratio:.2f} of its time"
                if other == "baseline" and reach:
                    line += f" (aim {reach:.3g} times: {'met' if ratio >= reach else 'MISSED'})"
                REPORT.append(line)
    output_json["metrics"] = metrics
    if metrics and find_spec("mlflow"):
        from benchmarks.throughput import record_throughput

        REPORT.append(f"Logged to {record_throughput(Path('results'), output_json)}")
    elif metrics:
        REPORT.append("Where MLflow is, log the saved file: python -m benchmarks.throughput FILE")


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("ratios, from medians")
    for line in REPORT:
        terminalreporter.write_line(line)
