"""Rows that are written once."""

from typing import Any, NoReturn, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class FrozenError(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"A stored {model._meta.verbose_name} is never changed or deleted.")


class FrozenQuerySet(models.QuerySet[Row]):
    def update(self, **fields: Any) -> NoReturn:
        raise FrozenError(self.model)

    def delete(self) -> NoReturn:
        raise FrozenError(self.model)


class Frozen(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise FrozenError(type(self))
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise FrozenError(type(self))
