import pytest

from tests.support.datasets import QUICK_RATINGS

SIGN_IN = {"oidc": {"issuer": "http://127.0.0.1:1", "client_id": "arena", "required_of_voters": True}}


@pytest.fixture
def make_arena(make_arena):
    def make(ratings=None, signed_in=False, **sections):
        """With `signed_in`, voters must sign in. No test here gets as far as asking the issuer."""
        sections |= {"sign_in": SIGN_IN} if signed_in else {}
        return make_arena(ratings=QUICK_RATINGS | (ratings or {}), **sections)

    return make


@pytest.fixture
def with_terms(make_arena, tmp_path):
    (file := tmp_path / "terms.md").write_text("# House rules\n\nBe kind.\n")
    return lambda version, **more: make_arena(
        site={"pages": {"terms": file}, "terms_version": version}, **more
    )
