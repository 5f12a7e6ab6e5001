"""The life of a series: receive, settle, score, report, retire."""
