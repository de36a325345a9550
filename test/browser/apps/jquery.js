import "select2/dist/css/select2.css";
import "ion-rangeslider/css/ion.rangeSlider.css";
import "@yaireo/tagify/dist/tagify.css";
import Tagify from "@yaireo/tagify";
import $ from "jquery";

// The plugins look for a global.
window.jQuery = $;
const options = (...names) => names.map((name) => `<option>${name}</option>`).join("");
$("#app").html(`<form style="width: 600px">
  <p><label for="customer">Customer:</label> <select id="customer" name="customer">${options("Acme", "Acme Ltd", "Bolt - Closed")}</select>
  <p><label for="colours">Colours</label> <select id="colours" name="colours" multiple>${options("red-hot", "red", "blue")}</select>
  <div><label for="topics">Topics</label> <input id="topics" name="topics"></div>
  <div><label for="budget">Budget</label> <input id="budget" name="budget"></div>
  <div><label for="rooms">Rooms</label> <input id="rooms" name="rooms"></div>
  <button type="button">Save</button></form>`);
const { default: addSelect2 } = await import("select2");
addSelect2(window, $);
await import("ion-rangeslider");
$("select").select2({ width: 200 });
new Tagify($("#topics")[0], { originalInputValueFormat: (tags) => tags.map(({ value }) => value).join() });
$("#budget").ionRangeSlider({ min: 0, max: 5000, from: 100, prefix: "$" });
$("#rooms").ionRangeSlider({ min: 2, max: 20, step: 2, from: 10, grid: true });
$("button").on("click", () => fetch("/save", { method: "POST", body: JSON.stringify($("form").serialize()) }));
