"""A model and a queryset that refuse to change or delete a row once it is stored."""

from typing import Any, NoReturn, TypeVar

from django.db import models

Row = TypeVar("Row", bound=models.Model)


class WriteOnceError(TypeError):
    def __init__(self, model: type[models.Model]) -> None:
        super().__init__(f"A stored {model._meta.verbose_name} is never changed or deleted.")


class WriteOnceQuerySet(models.QuerySet[Row]):
    def update(self, **fields: Any) -> NoReturn:
        raise WriteOnceError(self.model)

    def delete(self) -> NoReturn:
        raise WriteOnceError(self.model)


class WriteOnce(models.Model):
    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            raise WriteOnceError(type(self))
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> NoReturn:
        raise WriteOnceError(type(self))
