<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE PubmedArticleSet SYSTEM "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">101</PMID>
<Article><Journal><JournalIssue><PubDate><MedlineDate>2019 Dec-2020 Jan</MedlineDate></PubDate></JournalIssue><Title>Shore Studies</Title></Journal>
<ArticleTitle>Growth of <i>Laminaria</i> in CO<sub>2</sub>.</ArticleTitle>
<Abstract><AbstractText Label="AIM">Kelp grows.</AbstractText><AbstractText Label="RESULT">It grows fast.</AbstractText><CopyrightInformation>Ours.</CopyrightInformation></Abstract>
<AuthorList><Author><LastName>Quill</LastName></Author></AuthorList><Language>eng</Language></Article>
<CommentsCorrectionsList><CommentsCorrections RefType="CommentIn"><PMID>999</PMID></CommentsCorrections></CommentsCorrectionsList>
<KeywordList Owner="NOTNLM"><Keyword>kelp</Keyword></KeywordList><KeywordList Owner="NASA"><Keyword>Non-NASA Center</Keyword></KeywordList></MedlineCitation>
<PubmedData><ArticleIdList><ArticleId IdType="doi">10.5555/kelp</ArticleId></ArticleIdList>
<ReferenceList><Reference><Citation>Marsh B, Dune C. Otters in kelp forests. Shore Stud. 2001;1:2-3.</Citation><ArticleIdList><ArticleId IdType="doi">10.5555/otters</ArticleId></ArticleIdList></Reference>
<Reference><Citation>Shore Stud. 2002 Mar;2(1):4-5</Citation><ArticleIdList><ArticleId IdType="pubmed">102</ArticleId></ArticleIdList></Reference></ReferenceList></PubmedData></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>102</PMID><Book><BookTitle>Shores</BookTitle><PubDate><Year>2002</Year></PubDate></Book><ArticleTitle>[Sand dunes].</ArticleTitle><Language>ger</Language></BookDocument></PubmedBookArticle>
<DeleteCitation><PMID>7</PMID><PMID>8</PMID></DeleteCitation>
</PubmedArticleSet>
