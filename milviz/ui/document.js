// Reports the sentence that is clicked in the document beside it. See overlay.py.

export default function ({ parentElement, setTriggerValue }) {
  parentElement.closest('[class*="st-key-document-"]').onclick = ({ target }) => {
    const place = target.closest("[data-place]")?.dataset.place;
    if (place && getSelection().isCollapsed) setTriggerValue("click", { place: Number(place) });
  };
}
