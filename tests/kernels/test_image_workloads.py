import numpy as np
import pytest
from _fhecast_workloads import fitting, images, resnet
from PIL import Image

import fhecast as fc
from fhecast.data import read_weights
from fhecast.papers.cryptoracle import training
from support.programs import built_in, counts, workload


@pytest.fixture
def picture(tmp_path):
    def save(pixels):
        Image.fromarray(np.asarray(pixels, np.uint8)).save(tmp_path / "mine.png")
        return tmp_path / "mine.png"

    return save


@pytest.mark.slow
def test_the_classifier_scores_what_was_shipped_and_over_45_percent(mirror):
    scores = training.score("cifar10")
    assert scores == pytest.approx(read_weights("scores")["cifar10"])
    assert (scores["images"], scores["agreement"]) == (1000, 1)
    assert scores["accuracy"] >= 0.45


@pytest.mark.slow
def test_training_remakes_the_shipped_classifier(mirror):
    fitted = fitting.fit_classifier(*fitting.mirrored_training_images())
    pictures = images.held_out_images()[0][:50]
    shipped = workload("cifar10").load(None, None).network
    np.testing.assert_allclose(fitted.scores(pictures), shipped.scores(pictures), atol=1e-3)


@pytest.mark.slow
def test_twenty_encrypted_images_keep_their_classes(mirror):
    result = fc.measure("workloads/cifar10", size=20, log_n=13, repeats=1)
    assert (result.correct, result.parameters["depth"]) == (True, 3)
    assert result.answer == result.exact_answer
    assert len(set(result.answer["class"].split(", "))) > 4


@pytest.mark.slow
def test_the_exact_resnet_has_its_known_accuracy(mirror):
    pictures, labels = (part[:200] for part in images.held_out_images())
    assert np.mean(resnet.pretrained().logits(pictures).argmax(axis=1) == labels) > 0.9


@pytest.mark.slow
def test_the_resnet_circuit_agrees_with_the_exact_network(mirror):
    assert training.score("resnet20", 10)["agreement"] == 1


@pytest.mark.slow
def test_the_whole_resnet_keeps_within_the_papers_counts():
    program = built_in("workloads/resnet20", log_n=16)
    ops = counts(program)
    assert (program.parameters.slots, program.label.reduced) == (2**14, False)
    assert ops["bootstrap"] == 9
    assert ops["rotate"] + ops["fast_rotate"] <= 1370
    assert "decrypt" not in ops


@pytest.mark.slow
def test_a_residual_block_is_right_through_a_real_bootstrap():
    net, layers = workload("resnet20"), resnet.seeded().convolutions[1:3]
    layout, ranges = net.layout_of(16, 4), [np.full(16, 4.0)] * 2
    maps = np.random.default_rng(0).uniform(0, 1, (1, 16, 4, 4))

    def exact():
        x = maps
        for layer, skipped in zip(layers, (0, maps), strict=True):
            x = np.maximum(
                resnet.convolve(x, layer.weights, 1) + layer.bias[:, None, None] + skipped, 0
            )
        return layout.pack(x[0]) * net.GAIN / 4

    @fc.kernel(
        x=fc.Reals(values=layout.pack(maps[0])),
        exact=lambda x: exact(),
        tolerance=1e-3,
        parameters=net.resnet20.parameters,
    )
    def block(x):
        return net.block(net.Maps(x, layout, np.ones(16)), layers, ranges).slots

    result = fc.measure(block, log_n=9, depth=8, bootstrap=True, repeats=1)
    assert result.correct
    assert result.operations["bootstrap"] >= 1
    assert result.approximation_error < exact().max() / 20


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cifar10", "resnet20"])
def test_a_users_image_takes_the_place_of_the_default(mirror, picture, name):
    ship = picture(images.held_out_images()[0][1])
    program = built_in(f"workloads/{name}", log_n=16, data=str(ship))
    assert program.check.read_answer(program.check.expected) == program.check.exact_answer
    assert program.check.exact_answer != built_in(f"workloads/{name}", log_n=16).check.exact_answer
    assert program.label.data_file == "mine.png"


def test_an_image_beyond_the_polynomials_range_is_refused(mirror, picture):
    checkered = picture(np.indices((32, 32, 3)).sum(axis=0) % 2 * 255)
    with pytest.raises(fc.InputError, match=r"mine.png drives ReLU \d+ to .* lower its contrast"):
        fc.predict("workloads/resnet20", data=checkered)


def test_a_users_image_is_never_classified_by_synthetic_weights(no_data, picture):
    with pytest.raises(fc.RunError, match="FHECAST_MIRROR"):
        fc.predict("workloads/resnet20", data=picture(np.full((32, 32, 3), 128)))
