import pytest
from hamcrest import assert_that, calling, equal_to, has_entries, has_item, raises

from runners import OptionsError, machine, options, pipeline_options
from tests.commands import fails, write


@pytest.mark.parametrize(
    ("explicit", "expected"),
    [
        ({}, {"runner": "DirectRunner", "direct_num_workers": machine.cores()}),
        ({"runner": "FlinkRunner"}, {"flink_master": "[local]", "parallelism": machine.cores()}),
        ({"runner": "spark"}, {"spark_master_url": f"local[{machine.cores()}]"}),
        ({"flink_master": "a:1"}, {"runner": "FlinkRunner", "environment_type": "PROCESS"}),
        (
            {"runner": "SparkRunner", "spark_master_url": "spark://a:1"},
            {"spark_master_url": "spark://a:1", "environment_type": "PROCESS"},
        ),
    ],
)
def test_the_runner_and_its_master_pick_a_preset(explicit, expected):
    assert_that(options.resolve(None, explicit), has_entries(expected))


@pytest.mark.parametrize("name", options.preset_names())
def test_a_preset_is_pipeline_options_in_one_call(name):
    settings = pipeline_options(name, job_name="mine").get_all_options()
    runner = f"runners.{name.partition('-')[0].title()}Runner"
    assert_that(settings, has_entries(runner=runner, job_name="mine"))


def test_flags_win_over_a_file_and_a_file_over_the_built_in(here):
    write("mine.toml", 'runner = "FlinkRunner"\nparallelism = 3\njob_name = "file"')
    explicit = {"job_name": "flag", "job_server_jvm_properties": ["-Xmx4g"]}
    resolved = options.resolve("mine.toml", explicit)
    assert_that(resolved, has_entries(parallelism=3, job_name="flag", flink_master="[local]"))
    assert_that(resolved["job_server_jvm_properties"], has_item("-XX:+UseParallelGC"))
    assert_that(resolved["job_server_jvm_properties"][-1], equal_to("-Xmx4g"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("paralelism = 3", "did you mean parallelism"),
        ("parallelism =", "cannot read the preset"),
        ('runner = "SparkRunner"', "is for SparkRunner, not FlinkRunner"),
    ],
)
def test_a_wrong_preset_is_refused(here, content, message):
    load = calling(pipeline_options).with_args(str(write("p.toml", content)), runner="FlinkRunner")
    assert_that(load, raises(OptionsError, message))


@pytest.mark.parametrize(
    "flag",
    ["--s3_secret_access_key=", "--environment_option=process_variables=AWS_SECRET_ACCESS_KEY="],
)
def test_credentials_are_no_options(count, flag):
    outcome = count("--print_options", f"{flag}hunter2")
    assert_that(outcome, fails(2, "must not be among the options"))
    assert_that("hunter2" not in outcome.out + outcome.err)
