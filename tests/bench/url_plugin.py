"""A data source that splits a URL, as the benchmark's `external` program does."""

from urllib.parse import urlsplit

from tfwasm import Context, DataSource, Model, Plugin, computed


class Url(Model):
    host: str
    port: str


class Parts(DataSource):
    url: str
    result: Url = computed()

    def read(self, cx: Context) -> "Parts":
        url = urlsplit(self.url)
        return Parts(url=self.url, result=Url(host=url.hostname or "", port=str(url.port)))


plugin = Plugin("url", version="0.1.0", data_sources=[Parts])
