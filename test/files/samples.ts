import { strToU8, zipSync } from "fflate";

/** A PDF of these pages. Each is its content stream, with optional annotations. */
export function pdfOf(...pages) {
  const stream = (dictionary, data) => `<< ${dictionary} /Length ${data.length} >>\nstream\n${data}\nendstream`;
  const japanese = `<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [
    << /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3
       /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>
       /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>`;
  const resources = `<< /XObject << /Scan 3 0 R >>
    /Font << /Latin << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> /Japanese ${japanese} >> >>`;
  const objects = [
    "<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [] >> >>",
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, index) => `${4 + index * 2} 0 R`).join(" ")}] >>`,
    stream("/Subtype /Image /Width 800 /Height 800 /ColorSpace /DeviceGray /BitsPerComponent 1", "U".repeat(80_000)),
    ...pages.flatMap(({ content, fields = [] }, index) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources ${resources} /Contents ${5 + index * 2} 0 R
        /Annots [${fields.map((field) => `<< /Type /Annot /Subtype /Widget /Rect [9 9 99 29] ${field} >>`).join("")}] >>`,
      stream("", content),
    ]),
  ];
  let pdf = "%PDF-1.7\n";
  let index = "0000000000 65535 f \n";
  for (const [at, object] of objects.entries()) {
    index += `${String(pdf.length).padStart(10, "0")} 00000 n \n`;
    pdf += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return Buffer.from(
    `${pdf}xref\n0 ${size}\n${index}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${pdf.length}\n%%EOF`,
  );
}

export const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;

export function docxOf(body) {
  const namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
  const xml = `<w:document xmlns:w="${namespace}"><w:body>${body}</w:body></w:document>`;
  return zipSync({ "word/document.xml": strToU8(xml) }, { level: 1 });
}
