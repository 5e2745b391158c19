import pytest

from kb.codec import check_entry
from kb.entry import Entry, Fix
from kb.errors import EntryError


@pytest.mark.parametrize("day", ["last spring", "2024-13-01", "20240301"])
def test_a_fixs_date_must_be_one_that_matching_can_compare(day):
    check_entry(Entry("acme", "Acme", fixes=(Fix("linux", date="2024-03-01"),)))
    with pytest.raises(EntryError, match="is not a date"):
        check_entry(Entry("acme", "Acme", fixes=(Fix("linux", date=day),)))
