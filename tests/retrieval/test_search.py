import factspan


def test_many_old_versions_do_not_crowd_out_the_current_one(add):
    for year in range(1990, 2020):
        add([{"id": 1, "text": f"The mayor of Ashby is M{year}."}], f"{year}", world=True)
    add(
        [{"id": 1, "text": "After a long and rather bitter campaign, the mayor of Ashby is Ned New."}], "2020"
    )
    assert (
        factspan.open(add.index, policy="always").ask("who is the mayor of Ashby", "2020").answer == "Ned New"
    )


def test_a_later_passage_is_read_though_it_matches_less(add):
    rows = [
        {"text": "The head coach of Ashby Rovers is Ann Old.", "date": "2019-01-01"},
        {"text": "Ashby welcomed Ned New.", "date": "2021-01-01"},
        {"text": "Ashby thanked Eve Early.", "date": "2017-01-01"},
    ]
    add(rows)
    answer = factspan.open(add.index).ask("who is the head coach of ashby rovers", "2021-06-01")
    assert {candidate.date.day.year for candidate in answer.candidates} == {2019, 2021}
