import pypdfium2

from tests.toys import DATA, needs_data


@needs_data
def test_faces_are_taught_switched_and_printed(foolprint, tmp_path):
    faces, model, run = tmp_path / "faces", tmp_path / "model", tmp_path / "run"
    faces.mkdir()
    for number, name in enumerate(("Zoë A", "b", "c", "d", "e", "f"), 1):
        (faces / name).symlink_to(DATA / "orl-faces" / f"s{number}")
    taught = foolprint("teach", faces, "--size", 64, "--out", model, "--json").json()
    assert taught["accuracy"] >= 0.9 and "Zoë A" in taught["classes"]

    pair = "--source", faces, "--source-class", "zoë a", "--others", faces, "--target", "d"
    trained = foolprint("train", "--model", model, *pair, "--iterations", 40, "--out", run, "--json").json()
    assert trained["fooling"] == 1 and trained["clean_fooling"] == 0

    sheet = foolprint("sheet", run, faces / "Zoë A/1.pgm", "--out", tmp_path / "sheet.pdf", "--json").json()
    assert sheet["forecast"]["fooling_on_screen"] == 1
    assert "Zoë A → d" in pypdfium2.PdfDocument(tmp_path / "sheet.pdf")[0].get_textpage().get_text_range()
