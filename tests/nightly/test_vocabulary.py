import kpe_spark

TERMS = {"Seals": ["harbour seal"], "Villages": []}


def terms(site):
    return [{it.get("term", "absent") for it in found} for found in site.column("keyphrases")]


def test_a_table_gains_terms_and_keeps_them(site, spark):
    site.write("1.jsonl", [site.post(1)])
    site.run()
    assert terms(site) == [{"absent"}]

    site.write("2.jsonl", [site.post(2), site.post(6)])
    site.run(vocabulary=TERMS)
    site.write("3.jsonl", [site.post(7)])
    site.run()
    site.forget("post2")
    assert terms(site) == [{None}, {"Seals", "Villages"}, {None}]
    rows = kpe_spark.read_table(spark, site.table).orderBy("id").collect()
    assert [{it.term for it in row.keyphrases} for row in rows] == terms(site)

    assert site.run(vocabulary=TERMS, retag=True).retagged == 2
    assert terms(site) == [{"Seals", "Villages"}, {"Seals", "Villages"}, {"Villages"}]
