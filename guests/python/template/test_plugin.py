import unittest

from plugin import Shelf
from tfwasm import GONE
from tfwasm.testing import Mock


class ShelfTest(unittest.TestCase):
    def test_a_shelf_is_created_changed_and_deleted(self) -> None:
        with Mock() as mock:
            request = mock.expect("POST", "shelves", json={"room": "attic", "slots": 10})
            request.reply(201, {"id": 7, "room": "attic", "slots": 10})
            shelf = mock.create(Shelf(room="attic"))
            self.assertEqual(shelf.id, "7")

            request = mock.expect("PUT", "shelves/7", json={"room": "attic", "slots": 20})
            request.reply(200, {"id": 7, "room": "attic", "slots": 20})
            shelf = mock.update(shelf, slots=20)
            self.assertEqual(shelf.slots, 20)

            mock.expect("DELETE", "shelves/7").reply(204)
            mock.delete(shelf)

            mock.expect("GET", "shelves/7").reply(404)
            self.assertIs(mock.read(shelf), GONE)
