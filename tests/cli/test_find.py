from click.testing import CliRunner

from recog.cli.main import main


def find(*arguments):
    return CliRunner().invoke(main, ["find", *map(str, arguments)])


def test_each_match_is_a_line(tmp_path):
    (grammar := tmp_path / "motif.lark").write_text('start: "GATTACA"')
    (data := tmp_path / "reads.csv").write_text("name,sequence\na,CCCC\nb,GATCACATTGATTACA\n")
    result = find(grammar, data, "--column", "sequence", "--keep", "name", "--max-edits", 1)
    assert result.stdout.splitlines() == [
        "row,label,start,end,distance,text,name",
        "1,motif,0,7,1,GATCACA,b",
        "1,motif,9,16,0,GATTACA,b",
    ]


def test_a_match_may_cross_the_lines_of_a_fasta_record(tmp_path):
    (data := tmp_path / "genome.fasta").write_text(">one\nAAAAGGGCGA\nAAGCCCAAAA\n>two\nAAAA\n")
    result = find("recog:hairpins.lark", data, "--max-length", 30)
    assert [line.split(",")[-1] for line in result.stdout.splitlines()] == ["text", "GGGCGAAAGCCC"]


def test_no_match_gives_the_header_alone(tmp_path):
    (data := tmp_path / "genome.fasta").write_text(">one\nAAAA\n")
    assert find("recog:hairpins.lark", data).stdout == "row,label,start,end,distance,text\n"


def test_a_model_that_is_no_grammar_is_refused(tmp_path):
    (data := tmp_path / "genome.fasta").write_text(">one\nAAAA\n")
    result = find("recog:iris.rules", data)
    assert result.exit_code == 1 and "needs a grammar" in result.stderr


def test_matches_are_not_missed_in_silence_for_their_case(tmp_path):
    (grammar := tmp_path / "motif.lark").write_text('start: "GATTACA"')
    (data := tmp_path / "genome.fasta").write_text(">one\nAAgattacaAA\n")
    refused = find(grammar, data)
    assert refused.exit_code == 1 and "--set ignore_case=true" in refused.stderr
    assert "2,9,0,gattaca" in find(grammar, data, "--set", "ignore_case=true").stdout
