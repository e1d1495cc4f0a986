from pathlib import Path

import tallies as tl


def test_the_command_gives_what_python_does(tallies):
    found = tallies.json("plan --control 7% --treatment 0.1 --power 80% --looks 2 --false-wins 5%")
    plan = tl.plan(0.07, 0.1, power=0.8, looks=2, false_wins=0.05)
    assert (found["trials"], found["threshold"]) == (plan.trials, plan.threshold)
    assert found["looks"][-1]["power"] == plan.power


def test_arms_may_differ_in_size_and_prior(tallies):
    command = "plan --control 'Beta(5,15)' --treatment 60% --trials 6:24 --plot plan.png"
    text = tallies(f"{command} --prior 'Beta(11,32)' --prior 'Beta(1,1)'").stdout
    assert "6 trials in the control and 24 in the treatment" in text
    assert "Beta(11, 32) for the control" in text
    assert Path("plan.png").stat().st_size > 1000


def test_bad_input_is_named(tallies):
    assert "--power" in tallies.refusal("plan --control 5% --treatment 6%")
    assert "'five'" in tallies.refusal("plan --control five --treatment 6% --power 0.8")
    assert "0.95 for 95%" in tallies.refusal("plan --control 5% --treatment 6% --power 80")
