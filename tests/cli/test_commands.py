import json
import os
import signal
import subprocess
import sys

import pytest

import routing

COMMAND = [sys.executable, "-m", "routing.cli"]


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        (tmp_path / "net.csv").write_text("\n".join(["source,target,weight", *rows]) + "\n")
        return tmp_path / "net.csv"

    return write


def test_json_is_the_librarys_result(stochroute):
    run = stochroute("solve", "fig1", "--seed", 1, "--json")
    document, result = json.loads(run.stdout), routing.solve(routing.load("fig1"), seed=1)
    assert run.returncode == 0
    assert document["path"] == document["optimum"]["path"] == ["1", "3", "2", "4", "6"]
    assert (document["expected_cost"], document["optimum"]["expected_cost"]) == (8, 8)
    for key in ("status", "estimated_cost", "gap", "trips", "samples", "seed"):
        assert document[key] == getattr(result, key)
    assert document["edges"][0] == ["1", "3"]


def test_a_wrong_route_is_the_first_thing_said(stochroute, table):
    path = table('a,b,"discrete({1: 0.8, 60: 0.2})"', "b,d,0", 'a,d,"discrete({2: 0.5, 18: 0.5})"')
    options = "--source", "a", "--target", "d", "--learner", "threshold", "--seed", 1
    first, second, *_ = stochroute("solve", path, *options).stdout.splitlines()
    assert first == "The learned route is not the best: it costs 28.000% more."
    assert second == "Take the exact route: a -> d"


@pytest.mark.parametrize(("learner", "status"), [("pursuit", 3), ("lri", 3), ("em", 0)])
def test_running_out_of_trips_still_prints_a_route(stochroute, learner, status):
    run = stochroute("solve", "fig1", "--learner", learner, "--max-trips", 20)
    assert run.returncode == status
    assert "Learned route     1 -> " in run.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fig1", "--target", "66"], "no node '66'. Did you mean '6'?"),
        (["fig1", "--source", "6", "--target", "1"], "no route from '6' to '1'"),
        (["fig2"], "Did you mean 'fig1'?"),
        (["fig1", "--confidence", "99"], "confidence"),
    ],
)
def test_bad_input_exits_2_with_a_message(stochroute, arguments, message):
    run = stochroute("solve", *arguments, "--json")
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_fixed_costs_get_a_hint_and_names_stay_text(stochroute, table):
    run = stochroute(
        "solve", table("a,[red]\x1b[2J,1", "[red]\x1b[2J,c,1"), "--source=a", "--target=c"
    )
    assert r"a -> [red]\x1b[2J -> c" in run.stdout
    assert "--cv" in run.stdout


def test_spaces_and_joiners_in_names_are_printed_as_they_are(stochroute, table):
    name = "St.\xa0Gallen\u200cOst"
    run = stochroute("solve", table(f"a,{name},1"), "--source=a", f"--target={name}")
    assert f"a -> {name}" in run.stdout


def test_labels_are_shown_beside_ids(stochroute, tmp_path):
    nodes = 'node [ id 0 label "Rome" ] node [ id 1 label "Oslo" ]'
    (tmp_path / "net.gml").write_text(f"graph [ {nodes} edge [ source 0 target 1 weight 4 ] ]")
    run = stochroute("solve", tmp_path / "net.gml", "--source", "Oslo", "--target", "Rome")
    assert "1 (Oslo) -> 0 (Rome)" in run.stdout


@pytest.mark.parametrize("kind", ["grid", "layered", "geometric"])
def test_a_generated_file_solves_with_no_other_option(stochroute, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    assert stochroute("generate", kind, "--size", 4, "--seed", 2).returncode == 0
    document = json.loads(stochroute("solve", f"{kind}-4-2.json", "--json").stdout)
    truth = routing.solve(routing.generate(kind, 4, seed=2), max_trips=1).optimum
    assert document["optimum"]["expected_cost"] == truth.expected_cost


def test_help_imports_neither_numba_nor_matplotlib():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "solve" in run.stdout
    assert not any(slow in run.stderr for slow in ("numba", "matplotlib", "networkx"))


def test_ctrl_c_on_a_terminal_prints_the_best_route_so_far(table):
    pty = pytest.importorskip("pty")
    tie = table('a,b,"uniform(1, 3)"', "b,d,0", 'a,d,"uniform(1, 3)"')
    options = [
        "--source=a",
        "--target=d",
        "--tolerance=0",
        "--rarest=1e-9",
        f"--max-trips={10**12}",
    ]
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "solve", tie, *options, "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        os.close(terminal)
        shown = b""
        while not any(f",{digit}".encode() in shown for digit in range(10)):  # Thousands of trips.
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        document = json.loads(process.stdout.read())
    os.close(screen)
    assert (process.returncode, document["status"]) == (130, "interrupted")
    assert document["path"][-1] == "d"


def test_kernels_run_where_no_cache_can_be_written():
    script = (
        "from numba.core import caching; caching.CacheImpl._locator_classes.clear()\n"
        "from routing.randomness import *; print(0 <= draw_uniform(new_stream(1)) < 1)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True\n"


def test_kernels_can_be_debugged_as_plain_python():
    options = ["solve", "fig1", "--seed=1", "--rarest=0.1", "--json"]
    run = subprocess.run(
        [*COMMAND, *options], capture_output=True, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    compiled = routing.solve(routing.load("fig1"), seed=1, rarest=0.1)
    assert (json.loads(run.stdout)["trips"], run.stderr) == (compiled.trips, b"")


@pytest.mark.parametrize(
    ("arguments", "file"),
    [("solve fig1 --plot route.png", "route.png"), ("run congestion --out .", "timeline.png")],
)
def test_files_are_saved_though_nobody_reads_the_output(arguments, file, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, *arguments.split()], stdout=writer, stderr=writer, cwd=tmp_path)
    os.close(writer)
    assert run.returncode == 0
    assert (tmp_path / file).read_bytes().startswith(b"\x89PNG")
