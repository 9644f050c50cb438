import numpy as np

from tests.cells import h5ad, study
from tests.explorer import labelled
from tests.ui.panels import open_panel
from tests.ui.test_upload_panel import dataset, drop


def test_the_layer_and_transform_of_the_training_file_hold_for_the_test_file(tmp_path):
    app, layers = open_panel("upload_panel"), []
    for box in (1, 0):
        obs, values = study(box)
        layers.append(values * 50)
        path = h5ad(tmp_path / f"{box}.h5ad", obs, values, layers={"other": layers[-1]})
        drop(app, box, {path.name: path.read_bytes()})
    labelled(app.selectbox, "Features").set_value("other").run()
    labelled(app.selectbox, "Transform").set_value("arcsinh 5").run()
    assert dataset(app).reading == {"layer": "other", "transform": "arcsinh 5"}
    for bags, values in zip((dataset(app).test, dataset(app).bags), layers, strict=True):
        np.testing.assert_allclose(bags.instances.sum(), np.arcsinh(values / 5).sum(), rtol=1e-5)
