/** @jsxImportSource react */
import { DndContext, PointerSensor, useSensor, useSensors } from "@dnd-kit/core";
import { arrayMove, SortableContext, useSortable } from "@dnd-kit/sortable";
import { DragDropContext, Draggable, Droppable } from "@hello-pangea/dnd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const BOX = { padding: 16, marginBottom: 8, background: "#eee" };
window.state = {};

function useOrder(name) {
  const [items, setItems] = useState(Array.from({ length: 30 }, (_, at) => `${name} ${at + 1}`));
  state[name] = items;
  return [items, (from, to) => setItems(arrayMove(items, from, to))];
}

/** The maintained fork of react-beautiful-dnd. */
function Beautiful({ name, style }) {
  const [items, move] = useOrder(name);
  const item = (id, index) => (
    <Draggable key={id} draggableId={id} index={index}>
      {({ innerRef, draggableProps, dragHandleProps }) => (
        <div ref={innerRef} {...draggableProps} style={{ ...BOX, ...draggableProps.style }}>
          <span {...dragHandleProps}>{id}</span>
        </div>
      )}
    </Draggable>
  );
  return (
    <DragDropContext onDragEnd={({ source, destination }) => destination && move(source.index, destination.index)}>
      <Droppable droppableId={name}>
        {({ innerRef, droppableProps, placeholder }) => (
          <div ref={innerRef} {...droppableProps} style={{ width: 300, ...style }}>
            {items.map(item)}
            {placeholder}
          </div>
        )}
      </Droppable>
    </DragDropContext>
  );
}

function KitItem({ id }) {
  const { setNodeRef, attributes, listeners, transform, transition } = useSortable({
    id,
  });
  const style = { ...BOX, transition, transform: transform && `translate(${transform.x}px, ${transform.y}px)` };
  return (
    <div ref={setNodeRef} {...attributes} {...listeners} style={style}>
      {id}
    </div>
  );
}

function Kit() {
  const [items, move] = useOrder("Kit");
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { distance: 8 } }));
  return (
    <div style={{ width: 300 }}>
      <DndContext
        sensors={sensors}
        onDragEnd={({ active, over }) => over && move(items.indexOf(active.id), items.indexOf(over.id))}
      >
        <SortableContext items={items}>
          {items.map((id) => (
            <KitItem key={id} id={id} />
          ))}
        </SortableContext>
      </DndContext>
    </div>
  );
}

createRoot(document.getElementById("app")).render(
  <div style={{ display: "flex", gap: 40, alignItems: "start" }}>
    <Beautiful name="Item" />
    <Beautiful name="Pane" style={{ height: 400, overflow: "auto" }} />
    <Kit />
  </div>,
);
