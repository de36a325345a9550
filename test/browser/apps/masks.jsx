/** @jsxImportSource react */
import AutoNumeric from "autonumeric";
import Cleave from "cleave.js";
import IMask from "imask";
import { OTPInput } from "input-otp";
import Inputmask from "inputmask";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { NumericFormat, PatternFormat } from "react-number-format";

const app = document.getElementById("app");

function input(name, lang = "en") {
  const line = app.appendChild(Object.assign(document.createElement("p"), { lang }));
  return line.appendChild(Object.assign(document.createElement("input"), { ariaLabel: name }));
}

IMask(input("imask phone"), { mask: "+{1} (000) 000-0000", lazy: false });
IMask(input("imask euros", "de"), { mask: Number, scale: 2, radix: ",", mapToRadix: [], thousandsSeparator: "." });
IMask(input("imask whole"), { mask: Number, scale: 0, thousandsSeparator: "," });
new Inputmask("(999) 999-9999").mask(input("inputmask phone"));
new Inputmask("currency", { prefix: "$ " }).mask(input("inputmask dollars"));
new Inputmask("99/99/9999").mask(input("inputmask date"));
new Cleave(input("cleave card"), { creditCard: true });
new Cleave(input("cleave date"), { date: true, datePattern: ["m", "d", "Y"] });
new Cleave(input("cleave number"), { numeral: true });
new AutoNumeric(input("autonumeric dollars"), { currencySymbol: "$" });

function Fields() {
  const [code, setCode] = useState("");
  const slots = ({ slots }) =>
    slots.map(({ char }, at) => (
      <div key={String(at)} style={{ width: 30, height: 30 }}>
        {char}
      </div>
    ));
  return (
    <>
      <NumericFormat aria-label="react dollars" thousandSeparator prefix="$" decimalScale={2} fixedDecimalScale />
      <PatternFormat aria-label="react phone" format="(###) ###-####" mask="_" />
      <OTPInput aria-label="otp" maxLength={6} value={code} onChange={setCode} onComplete={got} render={slots} />
    </>
  );
}
createRoot(app.appendChild(document.createElement("div"))).render(<Fields />);
