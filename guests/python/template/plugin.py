"""A resource in a JSON API: create, read, update, delete and import."""

from tfwasm import Context, Gone, Plugin, Resource, computed, field


class Shelf(Resource):
    """A shelf in the inventory service."""

    id: str = computed("The service's id for the shelf, and its import id.", key=True)
    room: str = field("The room that the shelf stands in.", replace=True)
    slots: int = field("How many items fit on the shelf.", default=10, range=(1, 50))

    def create(self, cx: Context) -> "Shelf":
        return cx.post("shelves", json=self).parse(Shelf)

    def read(self, cx: Context) -> "Shelf | Gone":
        return cx.find(Shelf, "shelves", self.id)

    def update(self, cx: Context) -> "Shelf":
        return cx.put("shelves", self.id, json=cx.with_cleared(self)).parse(Shelf)

    def delete(self, cx: Context) -> None:
        cx.delete("shelves", self.id)


plugin = Plugin("inventory", version="0.1.0", description="Shelves in an inventory service", resources=[Shelf])
