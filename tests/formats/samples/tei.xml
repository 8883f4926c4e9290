<?xml version="1.0" encoding="UTF-8"?>
<TEI xml:space="preserve" xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader xml:lang="en"><fileDesc><titleStmt><title level="a">Kelp growth</title></titleStmt>
<publicationStmt><date type="published" when="2020-01-02"/></publicationStmt>
<sourceDesc><biblStruct><idno type="DOI">10.5555/kelp</idno></biblStruct></sourceDesc></fileDesc>
<profileDesc><textClass><keywords><term>kelp</term></keywords></textClass>
<abstract><div xmlns="http://www.tei-c.org/ns/1.0"><p><s>Kelp grows.</s><s>It grows fast.</s></p></div></abstract></profileDesc></teiHeader>
<text><body><div xmlns="http://www.tei-c.org/ns/1.0"><head n="1">Introduction</head><p>Otters <ref>[1]</ref> eat.</p><formula>x=1</formula></div>
<div><head n="1.1">Urchins</head><p>They graze.</p></div><figure><head>Figure 1</head></figure><div><head n="2">Conclusion</head><p>Done.</p></div></body>
<back><div><listBibl><biblStruct><analytic><title level="a">Otters in kelp forests</title><idno type="DOI">10.5555/otters</idno></analytic><monogr><title level="j">Shore Studies</title></monogr></biblStruct>
<biblStruct><monogr><title level="m">Sand dunes</title></monogr></biblStruct><biblStruct><monogr><title level="j">Shore Studies</title></monogr></biblStruct></listBibl></div></back></text>
</TEI>
