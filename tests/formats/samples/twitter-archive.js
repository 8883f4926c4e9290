window.YTD.tweets.part0 = [ {
  "tweet" : {
    "id_str" : "21",
    "entities" : { "hashtags" : [ ] },
    "created_at" : "Mon Mar 25 10:00:00 +0000 2024",
    "full_text" : "Tide pools &amp; crabs",
    "lang" : "en"
  }
}, {
  "tweet" : {
    "id_str" : "22",
    "created_at" : "Mon Mar 25 11:00:00 +0000 2024",
    "full_text" : "@bo_marsh Salt marshes hold more carbon than most woods… https://t.co/x"
  }
} ]
