"""Past a limit, a command refuses within a cap on memory and processor time."""

import resource
import signal
import subprocess

import pytest

BRACKETS = "interpretation s: string S! -> pair(S, S) [s] *(?1, ?2) S -> word [s] a"
WIDE = "interpretation s: wide-string S! -> all(S, S, S, S, S, S) [s] c(?1, ?2, ?3, ?4, ?5, ?6) S -> word [s] a"
COPYING = "interpretation s: string interpretation t: {} S! -> twice(S) [s] *(a, ?1) [t] *(?1, ?1) S -> end [s] a [t] a"
TAG = "interpretation s: tag-string S! -> r(A) [s] *WRAP21*(?1, a) A -> e [s] *EE*"
CASES = {
    "line": ("decode", BRACKETS, "a" * (1 << 24), "more than 16,777,216 characters"),
    "words": ("decode", BRACKETS, "a " * 5001, "the limit is 5,000"),
    "chart": ("decode", BRACKETS, "a " * 2000, "the chart has more than"),
    "forest": ("parse", WIDE, "a " * 201, "the forest has more than"),
    "lattice": ("decode --input-format plf", BRACKETS, "(" + "(('a',1),)," * 20_001 + ")", "the limit is 20,000"),
    "decomposition": ("decode", TAG, "a " * 3000, "more than 2,097,152 parts"),
    "copied string": ("decode", COPYING.format("string"), "a " * 60, "the value has more than"),
    "copied tree": ("decode", COPYING.format("tree"), "a " * 60, "the value has more than"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize("case", CASES)
def test_refusal(case, program, write):
    command, grammar, line, message = CASES[case]
    arguments = [program, *command.split(), write("g.irtg", grammar), "--jobs", "1"]
    result = subprocess.run(arguments, input=line, capture_output=True, text=True, preexec_fn=capped)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["decode", "parse", "sample --from s"])
def test_ctrl_c_ends_a_command_that_is_at_work(command, program, write):
    arguments, pipe = [program, *command.split(), write("g.irtg", BRACKETS)], subprocess.PIPE
    with subprocess.Popen(arguments, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        print("a", *["a " * 300] * 20, sep="\n", file=process.stdin, flush=True)
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
        assert process.stdout.read().count("\n") < 20
        assert process.stderr.read().endswith("Aborted!\n")
