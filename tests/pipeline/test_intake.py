from tests.support.bench import FLAGGED, workerless


def test_a_name_that_a_pacs_has_padded_with_delimiters_is_no_correction(tmp_path):
    with workerless(tmp_path) as bench:
        instances = bench.receive(FLAGGED, PatientName="Doe^Jo")
        before = bench.series(instances)
        instances[0].PatientName = "Doe^Jo^^^"
        bench.send(instances)
        assert bench.series(instances) == before
