import pytest

from semail_jax import UserError
from semail_jax.analysis.runs import find_runs


def test_a_run_that_is_being_written_is_read_up_to_its_last_whole_row(write_run):
    folder = write_run("run", returns=(50, 30), result=None)
    with (folder / "metrics.jsonl").open("a") as file:
        file.write('{"env_steps": 300, "eval/ret')
    (run,) = find_runs(folder)
    assert (run.state, run.final("return_mean"), run.best("return_mean")) == ("unfinished", 30, 50)


def test_the_result_is_the_last_evaluation(write_run):
    (run,) = find_runs(write_run("run", result={"env_steps": 400, "return_mean": 99}))
    assert (run.state, run.final("return_mean"), run.best("return_mean")) == ("finished", 99, 99)


def test_a_run_that_is_being_extended_is_unfinished(write_run):
    (run,) = find_runs(write_run("run", steps=600, result={"finished": True}))
    assert run.state == "unfinished"


@pytest.mark.parametrize(
    ("result", "minutes"),
    [({}, 4), ({"resumed_from_step": 200}, 6), ({"env_steps": 200}, 5), (None, 3)],
)
def test_minutes_include_cycles_of_other_invocations(write_run, result, minutes):
    (run,) = find_runs(write_run("run", result=result))
    assert run.minutes == minutes


def test_nested_and_linked_runs_count_once_and_other_files_not_at_all(write_run, tmp_path):
    write_run("all/deep/one")
    (tmp_path / "all/linked").symlink_to(write_run("elsewhere"))
    (tmp_path / "all/latest").symlink_to(tmp_path / "all/deep/one")
    (tmp_path / "all/deep/loop").symlink_to(tmp_path / "all")
    (tmp_path / "all/config.json").write_text('{"theme": "dark"}')
    assert [run.path.name for run in find_runs(tmp_path / "all")] == ["one", "linked"]


def test_an_empty_or_damaged_folder_is_named(write_run, tmp_path):
    with pytest.raises(UserError, match="No runs at"):
        find_runs(tmp_path)
    (write_run("run") / "config.json").write_text("{")
    with pytest.raises(UserError, match=r"run/config\.json is damaged"):
        find_runs(tmp_path)


def test_a_run_from_before_a_setting_existed_has_the_value_that_it_ran_with(write_run):
    (run,) = find_runs(write_run("old"))
    assert run.settings["train.learn_while_playing"] is False
    assert run.settings["model.pseudo_reward_weight"] == 0
