"""`cracks.xlsx`: the tables with their types, so that no language's Excel misreads a separator, a number or a name."""

import io
from collections.abc import Mapping

import xlsxwriter

from twin_plugin.exporters.tables import Table

AS_TYPED = {"strings_to_formulas": False, "strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}
COLUMN_LETTERS = (11, 40)


def workbook_xlsx(tables: Mapping[str, Table]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, **AS_TYPED}) as workbook:
        bold = workbook.add_format({"bold": True, "bottom": 1})
        for name, table in tables.items():
            sheet = workbook.add_worksheet(name)
            sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))  # or '{=1+1}' is a formula
            sheet.write_row(0, 0, table.columns, bold)
            for number, row in enumerate(table.rows, start=1):
                sheet.write_row(number, 0, row)
            for number, column in enumerate(zip(table.columns, *table.rows[:100], strict=True)):
                letters = max(len(str(cell)) for cell in column) + 3
                sheet.set_column(number, number, min(max(letters, COLUMN_LETTERS[0]), COLUMN_LETTERS[1]))
            sheet.freeze_panes(1, 1)
            sheet.autofilter(0, 0, len(table.rows), len(table.columns) - 1)
    return file.getvalue()
