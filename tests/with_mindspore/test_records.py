import pytest
import record_cases as cases
from mindspore import mindrecord as theirs

from sporeform import dataset as ds
from sporeform import mindrecord as ours


@pytest.mark.parametrize("case", cases.CASES)
@pytest.mark.parametrize(("writer", "reader"), [(ours, theirs), (theirs, ours)])
def test_each_reads_what_the_other_writes(tmp_path, writer, reader, case):
    path = cases.write(writer.FileWriter, tmp_path, case)
    cases.assert_rows(reader.FileReader(path).get_next(), case)


@pytest.mark.parametrize(("first", "second"), [(ours, theirs), (theirs, ours)])
def test_each_appends_to_what_the_other_writes(tmp_path, first, second):
    path = cases.write(first.FileWriter, tmp_path, "mixed")
    writer = second.FileWriter.open_for_append(path)
    writer.write_raw_data(cases.rows("mixed"))
    writer.commit()
    cases.assert_rows(list(first.FileReader(path).get_next())[60:], "mixed")


def test_mindspore_finds_the_classes_in_our_index(tmp_path, real):
    ds.NumpySlicesDataset({"label": [0, 1, 1, 2, 2, 2]}).save(tmp_path / "x", num_files=2)
    data = real.MindDataset(str(tmp_path / "x0"), sampler=real.PKSampler(1))
    assert len(data) == 3
