from tfwasm import Context, Gone, Plugin, Resource, computed, field


class Blob(Resource):
    id: str = computed(key=True)
    labels: dict[str, str] = field(replace=True)

    def create(self, cx: Context) -> "Blob":
        return cx.post("blobs", json=self).parse(Blob)

    def read(self, cx: Context) -> "Blob | Gone":
        return cx.find(Blob, "blobs", self.id)

    def delete(self, cx: Context) -> None:
        cx.delete("blobs", self.id)


plugin = Plugin("wide", version="0.1.0", resources=[Blob])
