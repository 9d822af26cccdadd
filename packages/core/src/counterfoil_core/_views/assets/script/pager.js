// Previous and Next, under a list whose page is a parameter of its view's address.

class Pager {
  constructor(holder, view, size) {
    Object.assign(this, { holder, view, size, page: 1 });
    this.range = element("p", "");
    this.previous = this.button("Previous", -1);
    this.next = this.button("Next", 1);
    this.bar = holder.querySelector(".pager");
    this.bar.append(this.range, this.previous, this.next);
  }

  button(text, step) {
    const button = element("button", text.toLowerCase(), text);
    button.addEventListener("click", () => {
      go(addressOf(this.view, { page: this.page + step }), button);
      if (this.holder.getBoundingClientRect().top < 0) this.holder.scrollIntoView();
      // A disabled button would drop the focus at the top of the page.
      if (button.disabled) (step > 0 ? this.previous : this.next).focus({ preventScroll: true });
    });
    return button;
  }

  // The items of the page that `parameters` name, or of the nearest that there is.
  turn(items, parameters) {
    const pages = Math.max(Math.ceil(items.length / this.size), 1);
    this.page = Math.min(Math.max(Math.trunc(Number(parameters.get("page"))) || 1, 1), pages);
    const start = (this.page - 1) * this.size;
    const shown = items.slice(start, start + this.size);
    const end = start + shown.length;
    this.range.textContent = `${figure(start + 1)}–${figure(end)} of ${figure(items.length)}`;
    this.previous.disabled = this.page === 1;
    this.next.disabled = this.page === pages;
    this.bar.hidden = pages === 1;
    return shown;
  }
}
