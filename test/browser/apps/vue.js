import "element-plus/dist/index.css";
import {
  ElButton,
  ElCheckbox,
  ElDatePicker,
  ElDropdown,
  ElDropdownItem,
  ElInput,
  ElInputNumber,
  ElMessage,
  ElMessageBox,
  ElOption,
  ElRadio,
  ElRadioGroup,
  ElSelect,
  ElSelectV2,
  ElSlider,
  ElSwitch,
} from "element-plus";
import { createApp, h, reactive } from "vue";

const form = reactive({ name: "old", count: 1, volume: 0 });
const items = Array.from({ length: 2000 }, (_, at) => ({ value: at, label: `Item ${at}` }));

function field(component, label, props = {}, content = undefined) {
  const key = label.toLowerCase();
  const update = (value) => Object.assign(form, { [key]: value });
  return h(
    "div",
    h(component, { ariaLabel: label, modelValue: form[key], "onUpdate:modelValue": update, ...props }, content),
  );
}

async function save() {
  await ElMessageBox.confirm("Send the order?");
  ElMessage(await (await fetch("/save", { method: "POST", body: JSON.stringify(form) })).text());
}

createApp(() => [
  field(ElInput, "Name"),
  field(ElInputNumber, "Count"),
  field(ElSelect, "Size", {}, () => ["S", "M", "L"].map((size) => h(ElOption, { value: size }))),
  field(ElSelectV2, "Item", { options: items }),
  field(ElDatePicker, "Day", { valueFormat: "YYYY-MM-DD" }),
  field(ElCheckbox, "Gift", {}, () => "Gift"),
  field(ElSwitch, "News"),
  field(ElRadioGroup, "Speed", {}, () => ["Slow", "Fast"].map((speed) => h(ElRadio, { value: speed }, () => speed))),
  field(ElSlider, "Volume"),
  h(ElDropdown, null, {
    default: () => h("span", "More"),
    dropdown: () => h(ElDropdownItem, { onClick: save }, () => "Save"),
  }),
  h(ElButton, () => "Idle"),
]).mount("#app");
