from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from semail_jax.analysis.groups import group_runs
from semail_jax.analysis.runs import Run


def run(digest="a", demo_digest=None, **settings):
    usual = {"task": "hopper_hop", "method": "semail", "preset": "fast", "seed": 0}
    usual |= {"videos": None, "demo_videos": None}
    return Run(Path(), usual | settings, {"videos": digest, "demo_videos": demo_digest or digest})


def labels(*runs):
    return {group.label: len(group.runs) for group in group_runs(runs)}


def test_seeds_and_speed_settings_share_a_row():
    assert labels(run(), run(seed=1, **{"train.updates_per_call": 2})) == {"": 2}


def test_a_setting_that_one_version_lacks_is_a_difference():
    assert labels(run(), run(novel=1)) == {"novel=unset": 1, "novel=1": 1}


def test_each_ablation_names_only_its_own_change():
    runs = run(a=1, b=1), run(a=0, b=1), run(a=1, b=0)
    assert labels(*runs) == {"": 1, "a=0": 1, "b=0": 1}


def test_a_baseline_has_the_same_label_on_every_task():
    groups = group_runs([run(a=1, b=1), run(a=0, b=1), run(a=1, b=2, task="walker_run")])
    assert [group.label for group in groups] == ["", "a=0", ""]


def test_a_preset_stands_for_its_settings():
    assert labels(run(a=1), run(a=2, preset="paper")) == {"preset=fast": 1, "preset=paper": 1}


def test_videos_are_told_apart_by_their_contents():
    assert labels(run(videos="here"), run(videos="moved", demo_videos="moved")) == {"": 2}
    assert labels(run("a", videos="x"), run("b", videos="x")) == {
        "videos=x #a": 1,
        "videos=x #b": 1,
    }
    assert labels(run(videos="x"), run("a", "b", videos="x", demo_videos="y")) == {
        "": 1,
        "demo_videos=y": 1,
    }


def test_videos_are_labelled_across_tasks_too():
    runs = run(), run(None, task="walker_run", videos="none")
    assert labels(*runs) == {"videos=default": 1, "videos=none": 1}


@given(st.lists(st.tuples(*map(st.sampled_from, ("ab", "xy", "pq", "012", "01"))), min_size=1))
def test_every_experiment_has_a_row_and_a_label_of_its_own(choices):
    runs = [run(digest, videos=path, preset=p, a=a, b=b) for digest, path, p, a, b in choices]
    assert len(labels(*runs)) == len({(digest, p, a, b) for digest, _, p, a, b in choices})
