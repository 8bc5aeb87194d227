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
