import pytest
from recpack import metrics
from recpack.algorithms import EASE
from recpack.preprocessing.preprocessors import DataFramePreprocessor
from recpack.scenarios import StrongGeneralization, WeakGeneralization
from support.recipes import alike, doubts, printed, result_of

SAME = {"ndcg": "NDCGK", "recall": "RecallK", "precision": "PrecisionK", "mrr": "ReciprocalRankK"}


@pytest.mark.parametrize("validation", [False, True])
@pytest.mark.parametrize("kind", [StrongGeneralization, WeakGeneralization])
def test_recpack_equals_us(log, kind, validation):
    scenario = kind(*[0.7] * (1 + (kind is StrongGeneralization)), validation=validation, seed=0)
    scenario.split(DataFramePreprocessor("item_id", "user_id").process(log))
    algorithm = EASE(l2=200).fit(scenario.full_training_data)
    result = result_of("RecPack", scenario=scenario, algorithm=algorithm)

    # As RecPack's pipeline does.
    scores = algorithm.predict(scenario.test_data_in)
    scores -= scores.multiply(scenario.test_data_in.binary_values)

    def own(name):
        metric = eval(name, dict(vars(metrics)))
        metric.calculate(scenario.test_data_out.binary_values, scores)
        return metric.value

    expected = {ours: own(f"{theirs}(10)") for ours, theirs in SAME.items()}
    assert alike("RecPack", result.metrics) == pytest.approx(expected)
    assert own("CalibratedRecallK(10)") > own(printed("RecallK(10)"))
    assert not doubts(result)
