"""Makes PDF files."""

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def _names(**entries):
    return DictionaryObject(
        {
            NameObject(f"/{key}"): NameObject(value) if isinstance(value, str) else value
            for key, value in entries.items()
        }
    )


def pdf_of(*pages):
    """Each page is its lines, in Adobe's standard encoding."""
    pdf = PdfWriter()
    for lines in pages:
        page = pdf.add_blank_page(600, 800)
        font = _names(
            Type="/Font", Subtype="/Type1", BaseFont="/Times-Roman", Encoding="/StandardEncoding"
        )
        page[NameObject("/Resources")] = _names(Font=_names(F1=font))
        shown = b"".join(b"(%s) Tj T* " % line for line in lines)
        stream = DecodedStreamObject()
        stream.set_data(b"BT /F1 12 Tf 14 TL 50 700 Td %s ET" % shown)
        page.replace_contents(stream.flate_encode())
    return pdf
