import os

import pytest


@pytest.fixture(params=range(int(os.environ.get("MILVIZ_TEST_SEEDS", 2))))
def seed(request):
    """Each seed gives a generated file other names, orders and sizes."""
    return request.param
