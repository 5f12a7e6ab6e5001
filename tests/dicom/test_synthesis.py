import subprocess

from tests.support.tools import tool
from tests.support.vendors import classic, saved, voxels


def test_an_instance_is_a_valid_mr_image(tmp_path):
    path = saved(classic(), tmp_path)[0]
    said = subprocess.run([tool("dciodvfy"), path], capture_output=True, text=True).stderr
    assert "MRImage" in said
    assert "Error" not in said


def test_instances_share_a_series_and_take_any_attribute():
    first, second = classic(2, PatientID="A7")
    assert first.SeriesInstanceUID == second.SeriesInstanceUID != classic(1)[0].SeriesInstanceUID
    assert first.SOPInstanceUID != second.SOPInstanceUID
    assert second.PatientID == "A7"
    assert (second.pixel_array == voxels(2)[1]).all()
